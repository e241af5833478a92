"""Download a SmolLM2 model and write it as an 8-bit GGUF file: smollm_to_gguf.py REPO OUTPUT.

Run by scripts/local-model. llama.cpp's own converter is not in its binary packages and needs
PyTorch, so this covers the one architecture with NumPy and the gguf library.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import snapshot_download

FILES = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
Q8_0 = gguf.GGMLQuantizationType.Q8_0


def read_json(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


def read_weights(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Each tensor as float32. The safetensors library can't hand bfloat16 to NumPy."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        header.pop("__metadata__", None)
        data_start = file.tell()
        for name, tensor in header.items():
            if tensor["dtype"] != "BF16":
                sys.exit(f"{path}: {name} is {tensor['dtype']}, and only BF16 is supported")
            start, end = tensor["data_offsets"]
            file.seek(data_start + start)
            high_halves = np.frombuffer(file.read(end - start), dtype="<u2").astype(np.uint32)
            yield name, (high_halves << 16).view(np.float32).reshape(tensor["shape"])


def interleave(weights: np.ndarray, heads: int) -> np.ndarray:
    """Transformers rotates the two halves of a head together; llama.cpp rotates adjacent rows."""
    halves = weights.reshape(heads, 2, -1, weights.shape[1])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def add_shape(writer: gguf.GGUFWriter, config: Any) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer: gguf.GGUFWriter, folder: Path) -> None:
    tokenizer = read_json(folder / "tokenizer.json")
    ids = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(ids, key=ids.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types(
        [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]
    )
    writer.add_add_bos_token(False)  # the chat template writes it
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)


def add_weights(writer: gguf.GGUFWriter, folder: Path, config: Any) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for source_name, weights in read_weights(folder / "model.safetensors"):
        name = names.get_name(source_name, try_suffixes=(".weight",))
        if source_name.endswith("q_proj.weight"):
            weights = interleave(weights, config["num_attention_heads"])
        elif source_name.endswith("k_proj.weight"):
            weights = interleave(weights, config["num_key_value_heads"])
        if weights.ndim == 1:
            writer.add_tensor(name, weights)
        else:
            writer.add_tensor(name, gguf.quantize(weights, Q8_0), raw_dtype=Q8_0)


def convert(repo: str, output: Path) -> None:
    folder = Path(snapshot_download(repo, allow_patterns=FILES))
    config = read_json(folder / "config.json")
    writer = gguf.GGUFWriter(output, "llama")
    writer.add_name(repo)
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    add_shape(writer, config)
    add_tokenizer(writer, folder)
    add_weights(writer, folder, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: smollm_to_gguf.py REPO OUTPUT")
    convert(sys.argv[1], Path(sys.argv[2]))
