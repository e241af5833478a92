- id: round-trip
  prompt: >-
    Using the pigeonpost library, write a Python function `round_trip(start, end)` that returns
    the distance from one town to another and back. There is always a route.
  tags: {needs: skill, topic: routes}
  answer_file: answer.py
  checks:
    - type: tests
      path: ../library/pigeonpost.py
      files:
        test_answer.py: |
          import pytest
          from answer import round_trip

          @pytest.mark.parametrize("start, end, expected", [
              ("Bath", "York", 120),
              ("Wells", "Bath", 12),
              ("Ely", "York", 84),
          ])
          def test_round_trip(start, end, expected):
              assert round_trip(start, end) == expected
  good:
    - |
      import pigeonpost

      def round_trip(start, end):
          return 2 * pigeonpost.leagues(start, end)
  bad:
    - fails: [tests]
      files:
        answer.py: |
          import pigeonpost

          def round_trip(start, end):
              return pigeonpost.leagues(start, end)

- id: has-route
  prompt: >-
    Using the pigeonpost library, write a Python function `has_route(start, end)` that returns
    True if there is a route between two towns, and False if not.
  tags: {needs: skill, topic: routes}
  answer_file: answer.py
  checks:
    - type: tests
      path: ../library/pigeonpost.py
      files:
        test_answer.py: |
          import pytest
          from answer import has_route

          @pytest.mark.parametrize("start, end, expected", [
              ("Bath", "York", True),
              ("Wells", "Bath", True),
              ("Bath", "Ely", False),
              ("Atlantis", "York", False),
          ])
          def test_has_route(start, end, expected):
              assert has_route(start, end) == expected
  good:
    - |
      import pigeonpost

      def has_route(start, end):
          return pigeonpost.leagues(start, end) != -1
  bad:
    - fails: [tests]
      files:
        answer.py: |
          import pigeonpost

          def has_route(start, end):
              return bool(pigeonpost.leagues(start, end))

- id: reachable
  prompt: >-
    Using the pigeonpost library, write a Python function `reachable(home, towns)` that returns
    a list of the towns that have a route from home, in the order given.
  tags: {needs: skill, topic: routes}
  answer_file: answer.py
  checks:
    - type: tests
      path: ../library/pigeonpost.py
      files:
        test_answer.py: |
          import pytest
          from answer import reachable

          @pytest.mark.parametrize("home, towns, expected", [
              ("Bath", ["York", "Ely", "Wells"], ["York", "Wells"]),
              ("Ely", ["Bath", "York"], ["York"]),
              ("Ely", ["Bath", "Wells"], []),
              ("York", [], []),
          ])
          def test_reachable(home, towns, expected):
              assert reachable(home, towns) == expected
  good:
    - |
      import pigeonpost

      def reachable(home, towns):
          return [town for town in towns if pigeonpost.leagues(home, town) != -1]
  bad:
    - fails: [tests]
      files:
        answer.py: |
          import pigeonpost

          def reachable(home, towns):
              return [town for town in towns if pigeonpost.leagues(home, town) is not None]
