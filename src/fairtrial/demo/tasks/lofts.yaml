- id: count-scrolls
  prompt: >-
    Using the pigeonpost library, write a Python function `count_scrolls(loft)` that returns the
    number of scrolls in the loft.
  tags: {needs: skill, topic: lofts}
  answer_file: answer.py
  checks:
    - type: tests
      path: ../library/pigeonpost.py
      files:
        test_answer.py: |
          import pytest
          from answer import count_scrolls
          from pigeonpost import Loft, fly, roll

          @pytest.mark.parametrize("sent, expected", [
              ([], 0),
              (["Come home"], 1),
              (["a", "b", "a"], 3),
          ])
          def test_count_scrolls(sent, expected):
              loft = Loft()
              for text in sent:
                  fly(roll(text), to=loft)
              assert count_scrolls(loft) == expected
  good:
    - |
      import pigeonpost

      def count_scrolls(loft):
          return len(pigeonpost.perched(loft))
  bad:
    - fails: [tests]
      files:
        answer.py: |
          import pigeonpost

          def count_scrolls(loft):
              return len(loft)

- id: latest-text
  prompt: >-
    Using the pigeonpost library, write a Python function `latest_text(loft)` that returns the
    text of the newest scroll in a loft that is not empty.
  tags: {needs: skill, topic: lofts}
  answer_file: answer.py
  checks:
    - type: tests
      path: ../library/pigeonpost.py
      files:
        test_answer.py: |
          import pytest
          from answer import latest_text
          from pigeonpost import Loft, fly, roll

          @pytest.mark.parametrize("sent, expected", [
              (["alone"], "alone"),
              (["old", "new"], "new"),
              (["a", "c", "b"], "b"),
          ])
          def test_latest_text(sent, expected):
              loft = Loft()
              for text in sent:
                  fly(roll(text), to=loft)
              assert latest_text(loft) == expected
  good:
    - |
      import pigeonpost

      def latest_text(loft):
          return pigeonpost.unroll(pigeonpost.perched(loft)[0])
  bad:
    - fails: [tests]
      files:
        answer.py: |
          import pigeonpost

          def latest_text(loft):
              return pigeonpost.unroll(pigeonpost.perched(loft)[-1])

- id: read-all
  prompt: >-
    Using the pigeonpost library, write a Python function `read_all(loft)` that returns a list
    of the texts of the scrolls in the loft, oldest first.
  tags: {needs: skill, topic: lofts}
  answer_file: answer.py
  checks:
    - type: tests
      path: ../library/pigeonpost.py
      files:
        test_answer.py: |
          import pytest
          from answer import read_all
          from pigeonpost import Loft, fly, roll

          @pytest.mark.parametrize("sent", [
              [],
              ["alone"],
              ["b", "c", "a"],
          ])
          def test_read_all(sent):
              loft = Loft()
              for text in sent:
                  fly(roll(text), to=loft)
              assert read_all(loft) == sent
  good:
    - |
      import pigeonpost

      def read_all(loft):
          return [pigeonpost.unroll(scroll) for scroll in reversed(pigeonpost.perched(loft))]
  bad:
    - fails: [tests]
      files:
        answer.py: |
          import pigeonpost

          def read_all(loft):
              return [pigeonpost.unroll(scroll) for scroll in pigeonpost.perched(loft)]
