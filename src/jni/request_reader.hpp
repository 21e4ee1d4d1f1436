#pragma once

#include <memory>

#include "jni/jvm.hpp"
#include "jni/task_group_limit.hpp"
#include "scan/request.hpp"

namespace winnow::jni {

/// A scan's request, as read from the message that Request.scala writes.
struct SparkRequest {
  ScanRequest scan;
  /// Lists the input columns of each filter and computed column that the JVM evaluates. It is indexed by `host_id`.
  std::vector<std::vector<size_t>> inputs;
  /// Null unless the scan is under a group limit, whose keys are then the last columns of the scan's output.
  std::unique_ptr<TaskGroupLimit> groups = {};

  /// `host` is the `Host` of Host.scala, which evaluates the functions in the request's formulas.
  static SparkRequest Read(MessageReader& in, const JavaObject& host);
};

}  // namespace winnow::jni
