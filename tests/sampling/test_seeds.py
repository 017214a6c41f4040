from prespec.sampling.seeds import generator


def test_each_key_gives_its_own_stream():
    keys = [(1, "a", "b", 0), (2, "a", "b", 0), (1, "c", "b", 0), (1, "a", "c", 0), (1, "a", "b", 1), (1, "a", "b", 0)]
    first = [generator(*key).random() for key in keys]
    assert first[0] == first[-1] and len(set(first)) == 5
