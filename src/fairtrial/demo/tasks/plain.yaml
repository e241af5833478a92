- id: count-vowels
  prompt: >-
    Write a Python function `count_vowels(text)` that returns how many of the letters a, e, i, o
    and u the text holds, in upper or lower case.
  tags: {needs: nothing, topic: plain}
  answer_file: answer.py
  checks:
    - type: tests
      files:
        test_answer.py: |
          import pytest
          from answer import count_vowels

          @pytest.mark.parametrize("text, expected", [
              ("pigeon", 3),
              ("AEIOU aeiou", 10),
              ("rhythm", 0),
              ("", 0),
          ])
          def test_count_vowels(text, expected):
              assert count_vowels(text) == expected
  good:
    - |
      def count_vowels(text):
          return sum(letter in "aeiou" for letter in text.lower())
  bad:
    - fails: [tests]
      files:
        answer.py: |
          def count_vowels(text):
              return sum(letter in "aeiou" for letter in text)

- id: reverse-words
  prompt: >-
    Write a Python function `reverse_words(text)` that returns the words of the text in reverse
    order, joined by single spaces.
  tags: {needs: nothing, topic: plain}
  answer_file: answer.py
  checks:
    - type: tests
      files:
        test_answer.py: |
          import pytest
          from answer import reverse_words

          @pytest.mark.parametrize("text, expected", [
              ("come home soon", "soon home come"),
              ("two  spaces", "spaces two"),
              ("alone", "alone"),
              ("", ""),
          ])
          def test_reverse_words(text, expected):
              assert reverse_words(text) == expected
  good:
    - |
      def reverse_words(text):
          return " ".join(reversed(text.split()))
  bad:
    - fails: [tests]
      files:
        answer.py: |
          def reverse_words(text):
              return text[::-1]

- id: clamp
  prompt: >-
    Write a Python function `clamp(number, low, high)` that returns the number, limited to the
    range from low to high.
  tags: {needs: nothing, topic: plain}
  answer_file: answer.py
  checks:
    - type: tests
      files:
        test_answer.py: |
          import pytest
          from answer import clamp

          @pytest.mark.parametrize("number, low, high, expected", [
              (5, 1, 10, 5),
              (-3, 1, 10, 1),
              (42, 1, 10, 10),
              (7, 7, 7, 7),
          ])
          def test_clamp(number, low, high, expected):
              assert clamp(number, low, high) == expected
  good:
    - |
      def clamp(number, low, high):
          return max(low, min(number, high))
  bad:
    - fails: [tests]
      files:
        answer.py: |
          def clamp(number, low, high):
              return min(number, high)

- id: unique
  prompt: >-
    Write a Python function `unique(items)` that returns a list of the items without duplicates,
    in the order they first appear.
  tags: {needs: nothing, topic: plain}
  answer_file: answer.py
  checks:
    - type: tests
      files:
        test_answer.py: |
          import pytest
          from answer import unique

          @pytest.mark.parametrize("items, expected", [
              ([3, 1, 3, 2, 1], [3, 1, 2]),
              (["b", "a", "b"], ["b", "a"]),
              ([], []),
          ])
          def test_unique(items, expected):
              assert unique(items) == expected
  good:
    - |
      def unique(items):
          return list(dict.fromkeys(items))
  bad:
    - fails: [tests]
      files:
        answer.py: |
          def unique(items):
              return sorted(set(items))

- id: is-leap-year
  prompt: >-
    Write a Python function `is_leap_year(year)` that returns True if the year is a leap year in
    the Gregorian calendar, and False if not.
  tags: {needs: nothing, topic: plain}
  answer_file: answer.py
  checks:
    - type: tests
      files:
        test_answer.py: |
          import pytest
          from answer import is_leap_year

          @pytest.mark.parametrize("year, expected", [
              (2024, True),
              (2023, False),
              (2022, False),
              (1900, False),
              (2000, True),
          ])
          def test_is_leap_year(year, expected):
              assert is_leap_year(year) == expected
  good:
    - |
      def is_leap_year(year):
          return year % 4 == 0 and (year % 100 != 0 or year % 400 == 0)
  bad:
    - fails: [tests]
      files:
        answer.py: |
          def is_leap_year(year):
              return year % 4 == 0

- id: running-totals
  prompt: >-
    Write a Python function `running_totals(numbers)` that returns a list of the cumulative sums
    of the numbers.
  tags: {needs: nothing, topic: plain}
  answer_file: answer.py
  checks:
    - type: tests
      files:
        test_answer.py: |
          import pytest
          from answer import running_totals

          @pytest.mark.parametrize("numbers, expected", [
              ([1, 2, 3], [1, 3, 6]),
              ([5, -5, 2, 2], [5, 0, 2, 4]),
              ([7], [7]),
              ([], []),
          ])
          def test_running_totals(numbers, expected):
              assert running_totals(numbers) == expected
  good:
    - |
      def running_totals(numbers):
          return [sum(numbers[: index + 1]) for index in range(len(numbers))]
  bad:
    - fails: [tests]
      files:
        answer.py: |
          def running_totals(numbers):
              return [sum(numbers[:index]) for index in range(len(numbers))]

- id: digit-sum
  prompt: >-
    Write a Python function `digit_sum(number)` that returns the sum of the digits of a non-
    negative integer.
  tags: {needs: nothing, topic: plain}
  answer_file: answer.py
  checks:
    - type: tests
      files:
        test_answer.py: |
          import pytest
          from answer import digit_sum

          @pytest.mark.parametrize("number, expected", [
              (0, 0),
              (7, 7),
              (1024, 7),
              (999, 27),
          ])
          def test_digit_sum(number, expected):
              assert digit_sum(number) == expected
  good:
    - |
      def digit_sum(number):
          return sum(int(digit) for digit in str(number))
  bad:
    - fails: [tests]
      files:
        answer.py: |
          def digit_sum(number):
              return number % 9
