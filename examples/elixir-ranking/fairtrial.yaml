# Six answers that the text checks tie, ranked by the composite score.
# The replies are model-written samples, each with a chosen fault; they measure no model.
name: elixir-ranking
weights: composite

arms:
  right: {replay: replies/right.jsonl}
  ascii-only: {replay: replies/ascii-only.jsonl}
  splits-apostrophes: {replay: replies/splits-apostrophes.jsonl}
  keeps-empty-words: {replay: replies/keeps-empty-words.jsonl}
  only-looks-right: {replay: replies/only-looks-right.jsonl}
  does-not-compile: {replay: replies/does-not-compile.jsonl}

tasks:
  - id: word-count
    prompt: >
      Write Words.count/1 in Elixir. It maps each word of a text, in lower case, to how often it
      occurs. A word is made of letters, in any alphabet, and apostrophes. Use String.downcase and
      Enum.frequencies.
    answer_file: lib/words.ex
    checks:
      - {type: contains, id: downcase, text: String.downcase(}
      - {type: contains, id: frequencies, text: Enum.frequencies(}
      - {type: compiles}
      - {type: tests, path: words_test.exs}
      - {type: quality}
      - {type: brevity}
    good:
      - |
        defmodule Words do
          def count(text) do
            text
            |> String.downcase()
            |> String.split(~r/[^\p{L}']+/u, trim: true)
            |> Enum.frequencies()
          end
        end
    bad:
      - fails: [tests]
        reply: |
          defmodule Words do
            def count(text) do
              text
              |> String.downcase()
              |> String.split(~r/[^a-z']+/, trim: true)
              |> Enum.frequencies()
            end
          end
      - fails: [compiles]
        reply: |
          defmodule Words do
            def count(text) do
              text
              |> String.downcase()
              |> String.split(separators(), trim: true)
              |> Enum.frequencies()
            end
          end
