from typedp.loading.graphs.formats import parse_file
from typedp.loading.graphs.parsed import Options


def pairs(parsed):
    """The edges as pairs of ids, in their canonical order."""
    edges = parsed.edges
    return list(zip(edges.ids[edges.low].tolist(), edges.ids[edges.high].tolist(), strict=True))


def parse(folder, content, **options):
    path = folder / "graph"
    path.write_bytes(content.encode())
    return parse_file(path, Options(**options))


def read(folder, content, **options):
    return pairs(parse(folder, content, **options))
