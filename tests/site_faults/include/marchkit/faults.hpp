#pragma once

// This file, and each name that starts with "bare", lacks a comment for Doxygen on purpose.

#define BARE_MACRO 1

namespace marchkit {

namespace detail {
struct needs_no_comment {};
}  // namespace detail

inline constexpr int bare_constant = 1;

using bare_alias = int;

void bare_function();

struct bare_struct {};

enum class bare_enum {};

/// Has a comment.
enum class fine_enum {
  fine_value,  ///< Has a comment.
  bare_value,
};

/// Has a comment.
struct fine_options {
  int fine_member;  ///< Has a comment.
  int bare_member;
  void bare_method();

 private:
  int needs_no_comment_;
};

/// Describes a parameter that it lacks, and lacks the description of another.
/// @param input Is described.
/// @param renamed Is no parameter.
template <class Executor>
void whole_array_call(const Executor& executor, int input, int output, int scratch);

}  // namespace marchkit
