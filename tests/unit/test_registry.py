from yanshi_contracts.common.base import Event
from yanshi_contracts.common.registry import contracts, events


def test_no_event_hides_in_a_module_that_the_bus_skips():
    every = [kind for kind in contracts() if issubclass(kind, Event) and hasattr(kind, "subject")]
    assert events() == every
