"""The names of searches, which catalogs and injection files spell in different ways."""

import re

PERIOD = "period"
"""The column of found injections that numbers the stretches of time of an analysis's selection."""
SYNONYMS = {"pycbc_broad": "pycbc", "pycbc_hyperbank": "pycbc", "cwb_bbh": "cwb"}


def search_key(name: str) -> str:
    """The one spelling of a search's name under which events and injections are matched.

    Case, punctuation and a leading observing run are ignored.

    Example:
        >>> search_key("PyCBC-BBH"), search_key("o3_pycbc_hyperbank"), search_key("cwb-bbh")
        ('pycbc_bbh', 'pycbc', 'cwb')
    """
    key = re.sub(r"^o\d[a-z]?_", "", re.sub(r"[\W_]+", "_", name.casefold()).strip("_"))
    return SYNONYMS.get(key, key)
