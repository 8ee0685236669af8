// All that a case includes.
#pragma once

#include <gtest/gtest.h>
#include <mpi.h>

#include "board.hpp"
#include "communicator.hpp"
#include "facts.hpp"
#include "file.hpp"
#include "goal.hpp"
#include "interception.hpp"
#include "job.hpp"
#include "journal.hpp"
#include "lifetime.hpp"
#include "lockstep.hpp"
#include "needs.hpp"
#include "outcomes.hpp"
#include "parameters.hpp"
#include "pattern.hpp"
#include "sandbox.hpp"
#include "segments.hpp"
#include "window.hpp"
