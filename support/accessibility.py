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


async def violations_in_every_guise(page):
    """In both themes, at a phone's width and a desk's. The page must never scroll sideways."""
    found = []
    for scheme, width in (("dark", 340), ("light", 1280)):
        await page.emulate_media(color_scheme=scheme)
        await page.set_viewport_size({"width": width, "height": 800})
        found += await violations(page)
        if await page.evaluate("document.documentElement.scrollWidth") > width:
            found.append(f"the page is wider than {width} px")
    return found
