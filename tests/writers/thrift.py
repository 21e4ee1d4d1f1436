"""Reads Thrift's compact protocol. A struct is a dict by field number, so that no field is too new for it."""

import struct


class Struct(dict):
    def __init__(self):
        self.starts = {}  # Where each field's value is in the data.


def footer_of(data):
    return Reader(data, len(data) - 8 - int.from_bytes(data[-8:-4], "little")).struct()


class Reader:
    def __init__(self, data, at):
        self.data, self.at = data, at

    def struct(self):
        fields, number = Struct(), 0
        while head := self._take(1)[0]:
            number = number + (head >> 4) if head >> 4 else self._integer()
            kind, fields.starts[number] = head & 15, self.at
            fields[number] = kind == 1 if kind <= 2 else self._value(kind)
        return fields

    def _take(self, size):
        self.at += size
        return self.data[self.at - size : self.at]

    def _varint(self):
        byte = self._take(1)[0]
        return byte if byte < 128 else byte - 128 + (self._varint() << 7)

    def _integer(self):
        zigzag = self._varint()
        return (zigzag >> 1) ^ -(zigzag & 1)

    def _value(self, kind):
        match kind:
            case 1 | 2:
                return self._take(1)[0] == 1
            case 3:
                return self._take(1)[0]
            case 4 | 5 | 6:
                return self._integer()
            case 7:
                return struct.unpack("<d", self._take(8))[0]
            case 8:
                return self._take(self._varint())
            case 9 | 10:
                size, item = divmod(self._take(1)[0], 16)
                return [self._value(item) for _ in range(self._varint() if size == 15 else size)]
            case 12:
                return self.struct()
        raise ValueError(f"no Thrift type {kind} is expected at byte {self.at}")
