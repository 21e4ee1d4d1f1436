#pragma once

#include "encoding/message.hpp"
#include "types/column_type.hpp"

namespace winnow::jni {

// A column's type in a message, as `dataType` in Message.scala writes and reads it.
ColumnType ReadType(MessageReader& in);
void WriteType(const ColumnType& type, MessageWriter& out);

}  // namespace winnow::jni
