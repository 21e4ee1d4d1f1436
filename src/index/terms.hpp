#pragma once

// A term is a 32-bit hash of a key, or of a few bytes of text. The index says which zones have each term. How terms
// are made is part of the stored format, and so can never change.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "encoding/json.hpp"
#include "index/definition.hpp"
#include "types/scalar.hpp"

namespace winnow::index {

using Term = uint32_t;

/// Gathers the distinct terms of one zone.
class TermSet {
 public:
  /// It gives up on a zone that has more than `most` terms.
  explicit TermSet(size_t most);

  [[gnu::always_inline]] void Add(Term term) {
    if (Term& recent = recent_[term >> kUnusedBits]; recent != term) {
      recent = term;
      AddUnseen(term);
    }
  }
  /// Says that the zone has a value whose terms can't be told.
  void GiveUp() { has_given_up_ = true; }
  bool has_given_up() const { return has_given_up_; }
  /// Returns the terms in ascending order, or nothing if it has given up.
  std::optional<std::vector<Term>> Finish() &&;

 private:
  static constexpr unsigned kUnusedBits = 16;

  void AddUnseen(Term term);
  void Compact();

  size_t most_;
  size_t compact_at_ = size_t{1} << 19;
  std::vector<Term> recent_;  ///< A direct-mapped cache, which keeps most repeats out of `terms_`.
  std::vector<Term> terms_;
  bool has_given_up_ = false;
};

Term TermOfNumber(Int128 number);

/// Makes the terms of keys that are text or bytes. For one thread.
class TextKeys {
 public:
  explicit TextKeys(const Transform& transform) : transform_(transform) {}

  /// Adds the terms of a stored value.
  void Add(std::string_view text, TermSet& terms);
  /// Returns the term that a stored value has if the transform makes `sought` of it, or nothing if that can't be told.
  std::optional<Term> TermFor(std::string_view sought);

 private:
  Term TermOfResult(std::string_view text);

  const Transform& transform_;
  JsonScanner json_;
  std::string folded_;
};

/// Reduces text to a form that is the same before and after either host's `lower`, in any version of Unicode.
void FoldCase(std::string_view text, std::string& folded);

/// Adds the terms by which a search can find any piece of the text.
void AddWords(std::string_view text, TermSet& terms);
/// Returns at most `most` terms that any text has which holds `needle`, with A to Z in either case. There are none for
/// a needle that is too short.
std::vector<Term> TermsOfNeedle(std::string_view needle, size_t most);

}  // namespace winnow::index
