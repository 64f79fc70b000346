#include "json_mutation.hpp"

#include <algorithm>
#include <reel/core/error.hpp>

namespace reel::fuzz {

namespace {

/// A value, with the key of the member that it is or is listed in.
struct Place {
  std::string_view key;
  const Config* value;
};

void list_places(const Place& place, std::vector<Place>& places) {
  places.push_back(place);
  const Config& value = *place.value;
  if (value.is_list()) {
    for (const Config& item : value.as_list()) list_places({place.key, &item}, places);
  } else if (value.is_object()) {
    for (size_t i = 0; i < value.keys().size(); ++i) {
      list_places({value.keys()[i], &value.values()[i]}, places);
    }
  }
}

std::vector<Place> places_in(const Config& root) {
  std::vector<Place> places;
  list_places({"", &root}, places);
  return places;
}

/// `root` with `replacements` where `old` was. An object has room for the first only.
Config replaced(const Config& root, const Config* old, std::span<const Config> replacements) {
  if (!root.is_list() && !root.is_object()) return root;
  Config result = root.is_list() ? Config::list() : Config::object();
  const std::vector<Config>& items = root.is_list() ? root.as_list() : root.values();
  for (size_t i = 0; i < items.size(); ++i) {
    const Config kept = replaced(items[i], old, replacements);
    for (const Config& item : &items[i] == old ? replacements : std::span(&kept, 1)) {
      root.is_list() ? result.push_back(item) : result.set(root.keys()[i], item);
    }
  }
  return result;
}

template <class Items>
const auto& pick(const Items& items, Random& random) {
  return items[random() % items.size()];
}

}  // namespace

std::string mutate_json(std::string_view json, Random& random, std::span<const Config> donors) {
  static const Config extremes = Config::parse(R"([
    null, true, false, "", "nan", "inf", "-inf", [], {}, [[]], [0], [null], [-1, -1], [1, 1, 1, 1, 1, 1, 1, 1],
    0, 1, 2, 3, 7, 9, 64, -1, -2, -9, 0.5, 1e-300, 1e300, -1e300, 65536, 2147483647, 2147483648, -2147483648,
    4294967296, 72057594037927936, 4611686018427387904, 9223372036854775807, -9223372036854775808])");
  Config root;
  if (!succeeds<ValueError>([&] { root = Config::parse(json); })) return {};
  const std::vector<Place> own = places_in(root);
  const Place place = pick(own, random);

  std::vector<Config> replacements;
  const auto kind = random() % 10;
  if (kind == 0) {
    replacements = {*place.value, *place.value};
  } else if (kind == 1) {
    replacements = {*pick(own, random).value};
  } else if (kind < 6) {
    replacements = {pick(extremes.as_list(), random)};
  } else if (kind < 9) {
    std::vector<Place> others = places_in(donors.empty() ? root : pick(donors, random));
    std::erase_if(others, [&](const Place& other) { return other.key != place.key; });
    replacements = {others.empty() ? pick(extremes.as_list(), random)
                                   : *pick(others, random).value};
  }
  return replaced(root, place.value, replacements).dump();
}

}  // namespace reel::fuzz
