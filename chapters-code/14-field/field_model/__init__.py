"""The chapter's model, which the report tests and `ipcbook advise` uses."""

from .choice import advise, overrule
from .forecast import GAPS_US, Workload
from .options import OPTIONS, unsuitable

__all__ = ["GAPS_US", "OPTIONS", "Workload", "advise", "overrule", "unsuitable"]
