"""Answer the ask on standard input, or say "I don't know"."""

from tutorlib.reply import serve
from tutorlib.routing import answer

if __name__ == "__main__":
    serve(answer)
