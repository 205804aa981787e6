"""What the command line, the page, the remote routes and MCP all call.

Each function opens its own batches at the gate, so a front end only parses and prints. `worker.py` has the verbs of
workers, and the other modules have the owner's. An import written `Name as Name` offers one of the gate's types or
constants to the front ends, which import nothing from the gate but its model.
"""
