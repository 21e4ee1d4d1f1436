#pragma once

#include <memory>

#include "jni/jvm.hpp"
#include "jni/task_group_limit.hpp"
#include "scan/request.hpp"

namespace winnow::jni {

/// What Request.scala has written.
struct SparkRequest {
  ScanRequest scan;
  /// The inputs of each of the JVM's filters and computed columns, by `host_id`.
  std::vector<std::vector<size_t>> inputs;
  /// Under a group limit. Its keys are the last of the scan's output.
  std::unique_ptr<TaskGroupLimit> groups = {};

  /// `host` evaluates the functions in its formulas.
  static SparkRequest Read(MessageReader& in, const JavaObject& host);
};

}  // namespace winnow::jni
