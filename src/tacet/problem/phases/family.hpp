#pragma once

#include "tacet/check/family.hpp"

namespace tacet::check {

// `tacet check phases`: the machine behind tacet::Detector, under a program that sends, rests, takes holds
// and contributes to a sum in every possible order, through several phases with no barrier.
Family phases_family();

}  // namespace tacet::check
