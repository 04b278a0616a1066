"""From a spec to its cells. Every mistake that can be found without running one is found here."""
