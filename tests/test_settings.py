"""The configuration, as people save it."""

import pytest

from prespec.settings import load_settings


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_resaved_configuration_is_the_same(tmp_path, encoding):
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_bytes("# Réglages\r\npaper:\u00a0a4\r\n".encode(encoding))
    assert load_settings(tmp_path).paper == "a4"
