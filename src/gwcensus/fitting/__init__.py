"""One analysis from end to end, as the library and the workflow both run it.

`checks` refuses bad settings, `inputs` holds the prepared data, `sampling` draws the posterior, and
`conclusions` works out what follows from it. `gathering` prepares what a user gives in Python.
"""
