"""Local RBF networks, blended by a partition of unity (Babuska and Melenk, 1997; Wendland, 2002).

`boxes` cuts space into overlapping boxes, `members` picks the nodes of each, `patches` fits a small
network to those, and `network` blends the patches and adds later samples. `gaps` and `cliffs`
serve where the likelihood chooses badly: beside clusters, and at steps.
"""

from nnkit.numerics.local.cliffs import only_at_cliffs
from nnkit.numerics.local.growing import appended
from nnkit.numerics.local.network import LocalNetwork
from nnkit.numerics.local.patches import PatchNodes

__all__ = ["LocalNetwork", "PatchNodes", "appended", "only_at_cliffs"]
