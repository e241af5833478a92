- id: send-text
  prompt: >-
    Using the pigeonpost library, write a Python function `send_text(text, loft)` that sends the
    text to the loft and returns the ring number.
  tags: {needs: skill, topic: sending}
  answer_file: answer.py
  checks:
    - type: tests
      path: ../library/pigeonpost.py
      files:
        test_answer.py: |
          import pytest
          from answer import send_text
          from pigeonpost import Loft, fly, perched, roll

          @pytest.mark.parametrize("text, earlier, ring", [
              ("Come home", 0, 101),
              ("Rain at five", 1, 102),
              ("Hello", 3, 104),
          ])
          def test_send_text(text, earlier, ring):
              loft = Loft()
              for _ in range(earlier):
                  fly(roll("old news"), to=loft)
              assert send_text(text, loft) == ring
              assert perched(loft) == [roll(text)] + [roll("old news")] * earlier
  good:
    - |
      import pigeonpost

      def send_text(text, loft):
          return pigeonpost.fly(pigeonpost.roll(text), to=loft)
  bad:
    - fails: [tests]
      files:
        answer.py: |
          import pigeonpost

          def send_text(text, loft):
              return pigeonpost.fly(text, to=loft)

- id: broadcast
  prompt: >-
    Using the pigeonpost library, write a Python function `broadcast(scroll, lofts)` that sends
    the scroll to every loft in a list.
  tags: {needs: skill, topic: sending}
  answer_file: answer.py
  checks:
    - type: tests
      path: ../library/pigeonpost.py
      files:
        test_answer.py: |
          import pytest
          from answer import broadcast
          from pigeonpost import Loft, perched, roll

          @pytest.mark.parametrize("text, count", [
              ("Come home", 1),
              ("Rain at five", 2),
              ("Hello", 5),
          ])
          def test_broadcast(text, count):
              lofts = [Loft() for _ in range(count)]
              broadcast(roll(text), lofts)
              assert [perched(loft) for loft in lofts] == [[roll(text)]] * count
  good:
    - |
      import pigeonpost

      def broadcast(scroll, lofts):
          for loft in lofts:
              pigeonpost.fly(scroll, to=loft)
  bad:
    - fails: [tests]
      files:
        answer.py: |
          import pigeonpost

          def broadcast(scroll, lofts):
              for loft in lofts:
                  pigeonpost.fly(scroll, loft)

- id: try-send
  prompt: >-
    Using the pigeonpost library, write a Python function `try_send(scroll, loft)` that sends
    the scroll to the loft and returns True, or returns False if the scroll is too heavy.
  tags: {needs: skill, topic: sending}
  answer_file: answer.py
  checks:
    - type: tests
      path: ../library/pigeonpost.py
      files:
        test_answer.py: |
          import pytest
          from answer import try_send
          from pigeonpost import Loft, perched, roll

          @pytest.mark.parametrize("words, sent", [
              (1, True),
              (18, True),
              (19, False),
              (50, False),
          ])
          def test_try_send(words, sent):
              scroll, loft = roll("coo " * words), Loft()
              assert try_send(scroll, loft) is sent
              assert perched(loft) == ([scroll] if sent else [])
  good:
    - |
      import pigeonpost

      def try_send(scroll, loft):
          try:
              pigeonpost.fly(scroll, to=loft)
          except pigeonpost.TooHeavy:
              return False
          return True
  bad:
    - fails: [tests]
      files:
        answer.py: |
          import pigeonpost

          def try_send(scroll, loft):
              return pigeonpost.grams(scroll) <= 20
