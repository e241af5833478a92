"""The code that runs inside the sandbox, in the same process as the answer.

It is copied there as a package of its own, so it imports nothing else of fairtrial. Importing a
module does nothing, and `channel.serve(module.main)` does one job: a worker may load, then fork.
"""
