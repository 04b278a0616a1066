"""Coreference a sentence at a time: the resolver, its rivals, and their evaluation."""

from coref.online.resolver import OnlineResolver
from coref.online.updates import Mention, Revision, Update

__all__ = ["Mention", "OnlineResolver", "Revision", "Update"]
