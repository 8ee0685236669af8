// Runs a program on MPI_COMM_WORLD, and compares each step with the model: the buffer and its margins, the
// status's count, both pointers, and the file's size and bytes, which are read without MPI.
#pragma once

#include "program.hpp"

namespace harness::files {

enum class Telling { nothing, failures, failures_and_notes };

// The program ends at the first step that fails. Says, alike on every rank, whether one did.
bool interpret(const Program& program, const std::string& path, Telling telling);

// A C program that does the same, and prints "WRONG:" and fails where it sees what the model forbids.
std::string as_c(const Program& program);

}  // namespace harness::files
