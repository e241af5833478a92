defmodule WordsTest do
  use ExUnit.Case

  test "counts repeats", do: assert(Words.count("a b a") == %{"a" => 2, "b" => 1})
  test "ignores case", do: assert(Words.count("Go go") == %{"go" => 2})
  test "drops punctuation", do: assert(Words.count("yes, no") == %{"yes" => 1, "no" => 1})
  test "finds no word in no text", do: assert(Words.count("") == %{})
  test "keeps apostrophes", do: assert(Words.count("don't") == %{"don't" => 1})
  test "keeps accents", do: assert(Words.count("café") == %{"café" => 1})
end
