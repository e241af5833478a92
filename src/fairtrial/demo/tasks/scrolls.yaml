- id: shout
  prompt: >-
    Using the pigeonpost library, write a Python function `shout(scroll)` that returns the text
    of the scroll in upper case.
  tags: {needs: skill, topic: scrolls}
  answer_file: answer.py
  checks:
    - type: tests
      path: ../library/pigeonpost.py
      files:
        test_answer.py: |
          import pytest
          from answer import shout
          from pigeonpost import roll

          @pytest.mark.parametrize("text, expected", [
              ("Come home", "COME HOME"),
              ("rain at 5", "RAIN AT 5"),
              ("", ""),
          ])
          def test_shout(text, expected):
              assert shout(roll(text)) == expected
  good:
    - |
      import pigeonpost

      def shout(scroll):
          return pigeonpost.unroll(scroll).upper()
  bad:
    - fails: [tests]
      files:
        answer.py: |
          import pigeonpost

          def shout(scroll):
              return str(scroll).upper()

- id: make-scrolls
  prompt: >-
    Using the pigeonpost library, write a Python function `make_scrolls(texts)` that returns a
    list with one scroll for each text.
  tags: {needs: skill, topic: scrolls}
  answer_file: answer.py
  checks:
    - type: tests
      path: ../library/pigeonpost.py
      files:
        test_answer.py: |
          import pytest
          from answer import make_scrolls
          from pigeonpost import unroll

          @pytest.mark.parametrize("texts", [
              ["Come home"],
              ["one", "two", "one"],
              [],
          ])
          def test_make_scrolls(texts):
              assert [unroll(scroll) for scroll in make_scrolls(texts)] == texts
  good:
    - |
      import pigeonpost

      def make_scrolls(texts):
          return [pigeonpost.roll(text) for text in texts]
  bad:
    - fails: [tests]
      files:
        answer.py: |
          import pigeonpost

          def make_scrolls(texts):
              return [pigeonpost.roll(" ".join(texts))]

- id: total-weight
  prompt: >-
    Using the pigeonpost library, write a Python function `total_weight(scrolls)` that returns
    the total weight of a list of scrolls.
  tags: {needs: skill, topic: scrolls}
  answer_file: answer.py
  checks:
    - type: tests
      path: ../library/pigeonpost.py
      files:
        test_answer.py: |
          import pytest
          from answer import total_weight
          from pigeonpost import roll

          @pytest.mark.parametrize("texts, expected", [
              (["Come home"], 4),
              (["a b c", "d", "d"], 11),
              ([], 0),
          ])
          def test_total_weight(texts, expected):
              assert total_weight([roll(text) for text in texts]) == expected
  good:
    - |
      import pigeonpost

      def total_weight(scrolls):
          return sum(pigeonpost.grams(scroll) for scroll in scrolls)
  bad:
    - fails: [tests]
      files:
        answer.py: |
          import pigeonpost

          def total_weight(scrolls):
              return sum(len(pigeonpost.unroll(scroll)) for scroll in scrolls)

- id: heaviest
  prompt: >-
    Using the pigeonpost library, write a Python function `heaviest(scrolls)` that returns the
    heaviest scroll in a list that is not empty.
  tags: {needs: skill, topic: scrolls}
  answer_file: answer.py
  checks:
    - type: tests
      path: ../library/pigeonpost.py
      files:
        test_answer.py: |
          import pytest
          from answer import heaviest
          from pigeonpost import roll, unroll

          @pytest.mark.parametrize("texts, expected", [
              (["alone"], "alone"),
              (["a b c", "extraordinarily"], "a b c"),
              (["x", "m n o p", "a b"], "m n o p"),
              (["z", "a b"], "a b"),
          ])
          def test_heaviest(texts, expected):
              assert unroll(heaviest([roll(text) for text in texts])) == expected
  good:
    - |
      import pigeonpost

      def heaviest(scrolls):
          return max(scrolls, key=pigeonpost.grams)
  bad:
    - fails: [tests]
      files:
        answer.py: |
          import pigeonpost

          def heaviest(scrolls):
              return max(scrolls, key=lambda scroll: len(pigeonpost.unroll(scroll)))
