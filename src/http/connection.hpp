#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "http/deadline.hpp"

namespace winnow::http {

/// A stream of bytes to a server, for one thread at a time.
class Connection {
 public:
  virtual ~Connection() = default;

  virtual void Write(std::string_view bytes, const Deadline& deadline) = 0;

  /// Returns at least one byte, or none at the end of the stream.
  virtual size_t Read(std::span<char> buffer, const Deadline& deadline) = 0;

  /// Whether the server has neither closed the connection nor sent anything unasked.
  virtual bool IsReusable() const = 0;
};

}  // namespace winnow::http
