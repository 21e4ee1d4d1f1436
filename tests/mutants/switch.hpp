#pragma once

// Every mutant is compiled into one program, and `WINNOW_MUTANT` switches one of them on.

#include <bitset>
#include <cstdlib>
#include <fstream>

namespace mutant {

class Switch {
 public:
  Switch() {
    if (const char* number = std::getenv("WINNOW_MUTANT")) {
      chosen_ = std::atoi(number);
    }
  }

  /// Lists the mutants that were reached, as no other can fail the tests that have run.
  ~Switch() {
    std::ofstream out(WINNOW_REACHED);
    for (size_t number = 0; number < reached_.size(); ++number) {
      if (reached_[number]) {
        out << number << '\n';
      }
    }
  }

  bool IsOn(int number) {
    reached_[number] = true;
    return number == chosen_;
  }

 private:
  int chosen_ = -1;
  std::bitset<WINNOW_MUTANTS> reached_;
};

inline Switch the_switch;

inline bool IsOn(int number) { return the_switch.IsOn(number); }

/// `a < b` becomes `a < Site{n} < b`, which binds as it did, so nobody has to find where the operands end.
struct Site {
  int number;
};

/// Its operators take an rvalue, or those of `std::optional` would compete with them.
template <class A>
struct Left {
  const A& a;
  int number;

  bool operator==(const auto& b) && { return (a == b) != IsOn(number); }
  bool operator!=(const auto& b) && { return (a != b) != IsOn(number); }
  bool operator<(const auto& b) && { return IsOn(number) ? a <= b : (a < b) != IsOn(number + 1); }
  bool operator<=(const auto& b) && { return IsOn(number) ? a < b : (a <= b) != IsOn(number + 1); }
  bool operator>(const auto& b) && { return IsOn(number) ? a >= b : (a > b) != IsOn(number + 1); }
  bool operator>=(const auto& b) && { return IsOn(number) ? a > b : (a >= b) != IsOn(number + 1); }
};

// clang-format off
template <class A> Left<A> operator==(const A& a, Site site) { return {a, site.number}; }
template <class A> Left<A> operator!=(const A& a, Site site) { return {a, site.number}; }
template <class A> Left<A> operator<(const A& a, Site site) { return {a, site.number}; }
template <class A> Left<A> operator<=(const A& a, Site site) { return {a, site.number}; }
template <class A> Left<A> operator>(const A& a, Site site) { return {a, site.number}; }
template <class A> Left<A> operator>=(const A& a, Site site) { return {a, site.number}; }
// clang-format on

}  // namespace mutant
