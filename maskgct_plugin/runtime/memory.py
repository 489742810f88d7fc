"""How a process of ours takes memory. A program that imports the package decides that itself."""

import os


def use_huge_pages() -> None:
    """Call it before torch is imported.

    Each large tensor is mapped afresh, and its pages fault in one by one: a fifth of a dump's time.
    """
    if os.path.exists("/sys/kernel/mm/transparent_hugepage/enabled"):
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
