#include "base/shared_list.h"

#include <gmock/gmock.h>

#include <string>
#include <thread>

#include "support/seeded.h"

namespace serac {
namespace {

TEST(SharedList, NoChangeShowsInACopy) {
  test::Dice dice(1);
  std::vector<std::pair<SharedList<std::string>, std::vector<std::string>>> all(1);
  for (int step = 0; step < 2000; ++step) {
    auto [list, plain] = dice.one_in(4) ? dice.pick(all) : all.back();
    if (dice.one_in(30)) {
      const auto is_odd = [](const std::string& item) { return item.back() % 2 == 1; };
      list.erase_if(is_odd);
      std::erase_if(plain, is_odd);
    } else if (dice.one_in(10)) {
      const int64_t count = dice.between(0, 3);
      list.drop_first(count);
      plain.erase(plain.begin(), plain.begin() + std::min(count, std::ssize(plain)));
    } else {
      list.push_back(std::to_string(step));
      plain.push_back(std::to_string(step));
    }
    all.emplace_back(std::move(list), std::move(plain));
  }
  for (const auto& [list, plain] : all) ASSERT_EQ(list.to_vector(), plain);
}

TEST(SharedList, AChainOfGrowingCopiesSeldomMovesItsItems) {
  std::vector<SharedList<int>> chain(1);
  int moves = 0;
  for (int item = 0; item < 10'000; ++item) {
    SharedList<int> next = chain.back();
    next.push_back(item);
    moves += next.begin() == chain.back().begin() ? 0 : 1;
    chain.push_back(std::move(next));
  }
  EXPECT_LT(moves, 50);
}

TEST(SharedList, CopiesGrowApartOnTwoThreads) {
  for (int round = 0; round < 100; ++round) {
    SharedList<int> one;
    one.push_back(0);
    SharedList<int> other = one;
    std::jthread thread([&] { other.push_back(2); });
    one.push_back(1);
    thread.join();
    ASSERT_THAT(one.to_vector(), testing::ElementsAre(0, 1));
    ASSERT_THAT(other.to_vector(), testing::ElementsAre(0, 2));
  }
}

}  // namespace
}  // namespace serac
