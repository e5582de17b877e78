import typedp as dp


def pairs(graph):
    """The edges as pairs of ids, in their canonical order."""
    edges = graph._raw.edges
    return list(zip(edges.ids[edges.low].tolist(), edges.ids[edges.high].tolist(), strict=True))


def labels_of(graph):
    """The label of each node that has one, by id."""
    raw = graph._raw
    names = {code: key[-1] for key, code in raw.labels.code_of.items()}
    return {node: names[code] for node, code in zip(raw.edges.ids.tolist(), raw.labels.codes, strict=True) if code >= 0}


def load(folder, content, name="graph", **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return dp.read_graph(folder / name, dp.Edge, **options)


def read(folder, content, name="graph", **options):
    return pairs(load(folder, content, name, **options))
