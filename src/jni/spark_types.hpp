#pragma once

#include "encoding/message.hpp"
#include "types/column_type.hpp"

namespace winnow::jni {

// These read and write a column's type in a message. `dataType` in Message.scala is the other end.
ColumnType ReadType(MessageReader& in);
void WriteType(const ColumnType& type, MessageWriter& out);

}  // namespace winnow::jni
