defmodule Fairtrial.Channel do
  @moduledoc "Writes events to descriptor 3 as lines of JSON, each after the nonce."

  def open(nonce) do
    writer =
      spawn(fn ->
        {:ok, file} = :file.open("/dev/fd/3", [:append, :raw, :binary])
        serve(file, nonce)
      end)

    Process.register(writer, __MODULE__)
  end

  @doc "Returns once the event is written, so a halt cannot lose it."
  def report(event) do
    reference = Process.monitor(__MODULE__)
    send(__MODULE__, {self(), reference, json(event)})

    receive do
      ^reference -> Process.demonitor(reference, [:flush])
      {:DOWN, ^reference, _, _, _} -> :erlang.halt(1)
    end
  end

  defp serve(file, nonce) do
    receive do
      {sender, reference, line} ->
        :ok = :file.write(file, [nonce, line, ?\n])
        send(sender, reference)
        serve(file, nonce)
    end
  end

  defp json(list) when is_list(list), do: [?[, Enum.map_intersperse(list, ?,, &json/1), ?]]
  defp json(number) when is_integer(number), do: Integer.to_string(number)
  defp json(atom) when is_atom(atom), do: json(Atom.to_string(atom))

  defp json(text) do
    start = binary_part(text, 0, min(byte_size(text), 2000))
    [?", for(<<byte <- start>>, do: escape(byte)), ?"]
  end

  defp escape(byte) when byte < 32 or byte in [?", ?\\],
    do: ["\\u", String.pad_leading(Integer.to_string(byte, 16), 4, "0")]

  defp escape(byte), do: byte
end
