// Commits the bug that its argument names. scripts/sanitize trusts a clean run only after it has
// seen a report of each.

#include <climits>
#include <cstring>
#include <thread>

int main(int count, char** arguments) {
  const auto is_asked = [&](const char* bug) {
    return count == 2 && std::strcmp(arguments[1], bug) == 0;
  };
  int value = INT_MAX;
  if (is_asked("use-after-free")) {
    const int* freed = new int(0);
    delete freed;
    value = *freed;
  }
  if (is_asked("leak")) std::thread([] { new int(0); }).join();
  if (is_asked("overflow")) value += count;
  if (is_asked("race")) {
    std::thread other([&] { value = 0; });
    value = 1;
    other.join();
  }
  return 0;
}
