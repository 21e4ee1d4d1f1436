#include "http/response.hpp"

#include <llhttp.h>

#include <array>
#include <exception>
#include <string_view>
#include <utility>

#include "http/ascii.hpp"
#include "http/failure.hpp"

namespace winnow::http {
namespace {

constexpr size_t kMostBodyBytes = size_t{256} << 20;
constexpr size_t kMostHeaderBytes = size_t{1} << 20;
constexpr const char* kBodyTooLarge = "the reply is larger than 256 MiB";

class ResponseReader {
 public:
  static Response Read(Connection& connection, const Deadline& deadline) {
    static const llhttp_settings_t settings = Settings();
    ResponseReader reader;
    llhttp_init(&reader.parser_, HTTP_RESPONSE, &settings);
    reader.parser_.data = &reader;
    std::array<char, 16'384> buffer;
    while (!reader.is_complete_) {
      reader.Parse({buffer.data(), connection.Read(buffer, deadline)});
    }
    return std::move(reader.response_);
  }

 private:
  /// An exception must not pass through C, so it waits in `exception_`.
  template <auto Method, class... Arguments>
  static int Callback(llhttp_t* parser, Arguments... arguments) {
    auto& reader = *static_cast<ResponseReader*>(parser->data);
    try {
      (reader.*Method)(arguments...);
    } catch (...) {
      reader.exception_ = std::current_exception();
      return -1;
    }
    return reader.is_complete_ ? HPE_PAUSED : HPE_OK;
  }

  static llhttp_settings_t Settings() {
    llhttp_settings_t settings{};
    settings.on_header_field = Callback<&ResponseReader::OnName>;
    settings.on_header_value = Callback<&ResponseReader::OnValue>;
    settings.on_header_value_complete = Callback<&ResponseReader::OnHeaderEnd>;
    settings.on_headers_complete = Callback<&ResponseReader::OnHeadersEnd>;
    settings.on_body = Callback<&ResponseReader::OnBody>;
    settings.on_message_complete = Callback<&ResponseReader::OnEnd>;
    return settings;
  }

  /// No bytes mean the end of the stream, which also ends a body of unstated length.
  void Parse(std::string_view bytes) {
    const auto code = bytes.empty() ? llhttp_finish(&parser_) : llhttp_execute(&parser_, bytes.data(), bytes.size());
    if (exception_) {
      std::rethrow_exception(exception_);
    }
    if (is_complete_) {
      // Bytes past the end would be taken for the next reply.
      response_.keeps_alive &= !bytes.empty() && llhttp_get_error_pos(&parser_) == bytes.data() + bytes.size();
    } else if (bytes.empty()) {
      throw Dropped("the server closed the connection before the end of its reply");
    } else if (code != HPE_OK) {
      throw Failure(std::string("the reply is not valid HTTP: ") + llhttp_get_error_reason(&parser_));
    }
  }

  void AppendHeader(std::string& part, const char* bytes, size_t size) {
    header_bytes_ += size;
    if (header_bytes_ > kMostHeaderBytes) {
      throw Failure("the reply's headers are larger than 1 MiB");
    }
    part.append(bytes, size);
  }

  void OnName(const char* bytes, size_t size) { AppendHeader(name_, bytes, size); }
  void OnValue(const char* bytes, size_t size) { AppendHeader(value_, bytes, size); }

  void OnHeaderEnd() {
    const std::string name = Lower(std::exchange(name_, {}));
    std::string value = std::exchange(value_, {});
    value.erase(value.find_last_not_of(" \t") + 1);
    if (name == "location") {
      response_.location = std::move(value);
    } else if (name == "retry-after") {
      response_.retry_after = std::move(value);
    }
  }

  void OnHeadersEnd() const {
    if (parser_.content_length > kMostBodyBytes) {
      throw Failure(kBodyTooLarge);
    }
  }

  void OnBody(const char* bytes, size_t size) {
    if (response_.reply.body.size() + size > kMostBodyBytes) {
      throw Failure(kBodyTooLarge);
    }
    response_.reply.body.append(bytes, size);
  }

  void OnEnd() {
    if (parser_.status_code / 100 == 1) {
      response_ = {};
      return;
    }
    response_.reply.status = parser_.status_code;
    response_.keeps_alive = llhttp_should_keep_alive(&parser_) != 0;
    is_complete_ = true;
  }

  llhttp_t parser_{};
  Response response_;
  std::string name_;
  std::string value_;
  size_t header_bytes_ = 0;
  bool is_complete_ = false;
  std::exception_ptr exception_;
};

}  // namespace

Response ReadResponse(Connection& connection, const Deadline& deadline) {
  return ResponseReader::Read(connection, deadline);
}

}  // namespace winnow::http
