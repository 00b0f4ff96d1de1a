"""An automatic accessibility check of an open page, by axe-core."""

from axe_playwright_python.async_playwright import Axe


async def violations(page):
    """A line for each element that breaks one of axe's rules, best practices included."""
    found = (await Axe().run(page)).response["violations"]
    return [
        f"{rule['id']}: {node['html'][:120]}: {node['failureSummary']}"
        for rule in found
        for node in rule["nodes"]
    ]
