"""Reads a segment by docs/index-format.md alone, so that the page and the code are checked against each other."""

import struct
import zlib
from types import SimpleNamespace

import xxhash

CATALOG, TOTALS, KEYS, WORDS = 1, 2, 3, 4
TRAILER = struct.Struct("<III4s")


class Cursor:
    def __init__(self, data):
        self.data, self.at = data, 0

    def take(self, size):
        self.at += size
        return self.data[self.at - size : self.at]

    def number(self):
        [byte] = self.take(1)
        return byte if byte < 0x80 else byte - 0x80 + (self.number() << 7)

    def text(self):
        return self.take(self.number())

    def list(self, read):
        return [read() for _ in range(self.number())]


class Bits:
    def __init__(self, data):
        self.rest = int.from_bytes(data, "little")

    def take(self, count):
        self.rest, value = divmod(self.rest, 1 << count)
        return value

    def unary(self):
        zeros = (self.rest & -self.rest).bit_length() - 1
        self.take(zeros + 1)
        return zeros

    def rice(self, bits):
        return (self.unary() << bits) + self.take(bits)


def sealed(data, place):
    return data + struct.pack("<I", xxhash.xxh64_intdigest(data, place) % 2**32)


def unsealed(data, place):
    assert sealed(data[:-4], place) == data
    return data[:-4]


def term_of(data):
    return xxhash.xxh64_intdigest(data) >> 32


def rice_bits(span, count):
    return max(1, span // count).bit_length() - 1


class Segment:
    def __init__(self, data):
        self.data = data
        size, _, version, magic = TRAILER.unpack(data[-TRAILER.size :])
        assert (version, magic) == (1, b"WNIX")
        self.body_size = len(data) - TRAILER.size - size
        self.head = zlib.decompress(unsealed(data[self.body_size : -TRAILER.size], self.body_size), -15)
        head = Cursor(self.head)
        self.definition = [head.list(head.text) for _ in range(3)]
        self.files = head.list(
            lambda: SimpleNamespace(
                name=head.text().decode(),
                stamp=(*(head.number() for _ in range(4)), head.text()),
                layout=head.take(8),
                zones=head.number(),
            )
        )
        self.zones = sum(file.zones for file in self.files)
        self.record_blocks, self.postings = {}, {}
        while head.at < len(self.head):
            self._read_section(head.number(), Cursor(head.text()))

    def _read_section(self, kind, own):
        if kind in (CATALOG, TOTALS):
            self.record_blocks[kind] = own.list(lambda: [own.number() for _ in range(5)])
            return
        text, _, _, leaves, unknown = (
            own.text(),
            own.list(own.text),
            own.number(),
            *(own.list(own.number) for _ in "ab"),
        )
        _, bits, offset, size = (own.number() for _ in range(4))
        self.postings[text.decode()] = SimpleNamespace(
            leaves=leaves, unknown_zones=unknown, bits=bits, offset=offset, size=size
        )

    def records(self, kind):
        for _, offset, size, _, is_compressed in self.record_blocks[kind]:
            stored = unsealed(self.data[offset : offset + size], offset)
            block = Cursor(zlib.decompress(stored, -15) if is_compressed else stored)
            yield from block.list(block.text)

    def block_range(self, section, block):
        directory = section.offset + section.size - 8 * (2**section.bits + 1)
        return struct.unpack_from("<QQ", self.data, directory + 8 * block)

    def block(self, section, block):
        start, end = self.block_range(section, block)
        return unsealed(self.data[start:end], section.offset + block)

    def zones_with(self, text, term):
        section = self.postings[text]
        block, span = divmod(term, 2 ** (32 - section.bits))[0], 2 ** (32 - section.bits)
        data = self.block(section, block)
        [terms], bits, found = struct.unpack_from("<I", data), Bits(data[4:]), block * span - 1
        for _ in range(terms):
            found += 1 + bits.rice(rice_bits(span, terms + 1))
            count = (1 << (length := bits.unary())) + bits.take(length)
            zones = [bits.take((self.zones - 1).bit_length())] if count == 1 else []
            while len(zones) < count:
                zones.append((zones[-1] + 1 if zones else 0) + bits.rice(rice_bits(self.zones, count)))
            if found == term:
                return zones
        return []

    def with_head(self, head, version=1):
        packer = zlib.compressobj(wbits=-15)
        stored = sealed(packer.compress(head) + packer.flush(), self.body_size)
        return self.data[: self.body_size] + stored + TRAILER.pack(len(stored), len(head), version, b"WNIX")

    def with_bytes(self, start, end, place, data):
        """Returns the segment with other bytes of the same size in a block, and a checksum that fits them."""
        return self.data[:start] + sealed(data.ljust(end - start - 4, b"\0"), place) + self.data[end:]
