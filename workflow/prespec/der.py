"""Puts a timestamp reply into the strict DER that its parser needs, changing nothing that the authority signed."""

from dataclasses import dataclass

_GRANTED, _GRANTED_WITH_CHANGES = b"\x00", b"\x01"
# In SignedData (RFC 5652, 5.1): its two plain sets, its certificates and its revocation lists.
_SETS = (0x31, 0xA0, 0xA1)


@dataclass
class _Element:
    tag: int
    content: bytes

    def __bytes__(self) -> bytes:
        size = len(self.content)
        digits = size.to_bytes(max((size.bit_length() + 7) // 8, 1))
        return bytes([self.tag, *([0x80 | len(digits)] if size >= 0x80 else []), *digits]) + self.content


def normalised(reply: bytes) -> bytes:
    """Raises ValueError if it has not the form of a reply.

    DER wants a set's members sorted, but authorities list their certificates as a chain, and OpenSSL accepts that.
    It also accepts the status "granted with modifications", which RFC 3161 says comes with a token.
    """
    (response,) = _elements(reply)
    status, *token = _elements(response.content)
    code, *remarks = _elements(status.content)
    if code.content == _GRANTED_WITH_CHANGES:
        status = _holding(status, [_Element(code.tag, _GRANTED), *remarks])
    return bytes(_holding(response, [status, *map(_with_sets_sorted, token)]))


def _with_sets_sorted(token: _Element) -> _Element:
    content_type, wrapper = _elements(token.content)
    (signed_data,) = _elements(wrapper.content)
    fields = [
        _holding(field, sorted(_elements(field.content), key=bytes)) if field.tag in _SETS else field
        for field in _elements(signed_data.content)
    ]
    return _holding(token, [content_type, _holding(wrapper, [_holding(signed_data, fields)])])


def _holding(parent: _Element, children: list[_Element]) -> _Element:
    return _Element(parent.tag, b"".join(map(bytes, children)))


def _elements(content: bytes) -> list[_Element]:
    elements, at = [], 0
    while at < len(content):
        tag, size = content[at : at + 2]
        at += 2
        if size & 0x80:
            digits = size & 0x7F
            size, at = int.from_bytes(content[at : at + digits]), at + digits
        if at + size > len(content):
            raise ValueError("an element is cut short")
        elements.append(_Element(tag, content[at : at + size]))
        at += size
    return elements
