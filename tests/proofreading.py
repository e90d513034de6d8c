"""Faults that mdBook does not look for."""

import re
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

UNITS = (
    r"[pnuµμm]?s|(?:nano|micro|milli)?sec(?:ond)?s?|min(?:ute)?s?|cycles|[kMG]?Hz|"
    r"[kKMG]i?B|B|bytes?|[kMG]?/s|%|per ?cent|×|x|times|fold"
)
MEASUREMENT = re.compile(rf"(?<![\w.])\d[\d,.]*[\s-]*(?:{UNITS})(?!\w)")
EXEMPT = re.compile(r"^(`{3,}).*?^\1|`[^`\n]+`|\{\{#.*?\}\}|\]\(.*?\)", re.S | re.M)
FORMULA = re.compile(r"\$\$.*?\$\$|\$[^$\n]+\$", re.S)
DISGUISES = re.compile(r"\\(?:text|mathrm)|\\[,;! ]|&nbsp;|[{}$*_~]")


def typed_measurements(markdown):
    # In a formula, a bare letter after a number is a variable and not a unit.
    prose = FORMULA.sub(lambda it: re.sub(r"(?<=\d)(?=\w)", "·", it[0]), markdown)
    prose = DISGUISES.sub("", EXEMPT.sub("…", prose))
    return MEASUREMENT.findall(re.sub(r"\\mu *", "µ", prose))


class Anchors(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.ids, self.links = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        found = dict(attributes)
        self.ids.add(found.get("id"))
        self.links += [found[key] for key in ("href", "src") if found.get(key)]


def dead_links(site):
    """Links within the built book that lead nowhere. Other sites are not visited."""
    paths = [it.resolve() for it in site.rglob("*.html") if it.name != "404.html"]
    pages = {path: Anchors(path.read_text("utf-8")) for path in paths}
    dead = []
    for path, page in pages.items():
        for link in page.links:
            url = urlsplit(link)
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            lost = (
                url.fragment
                and target in pages
                and url.fragment not in pages[target].ids
            )
            if not url.scheme and (lost or not target.exists()):
                dead.append(f"{path.name}: {link}")
    return dead
