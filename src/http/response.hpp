#pragma once

#include <string>

#include "http/connection.hpp"
#include "http/reply.hpp"

namespace winnow::http {

/// A reply, and what its headers tell the client to do next.
struct Response {
  Reply reply;
  std::string location;
  std::string retry_after;
  bool keeps_alive = false;
};

/// Reads one reply, passing over any 1xx before it.
Response ReadResponse(Connection& connection, const Deadline& deadline);

}  // namespace winnow::http
