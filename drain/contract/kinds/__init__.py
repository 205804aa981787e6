"""The kinds of contract. Each is a module that meets `ContractRules`, and a line in `KINDS`."""

from drain.contract.kinds import lens, verify
from drain.contract.model import ContractRules
from gate.model.entry import ContractKind

KINDS: dict[ContractKind, ContractRules] = {
    "lens": lens,
    "verify": verify,
}
