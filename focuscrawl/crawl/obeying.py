"""Taking up, in a running crawl, the orders and the marks that the user gives meanwhile."""

from collections.abc import Callable

from focuscrawl.crawl.steering import Steering
from focuscrawl.frontier.frontier import Frontier
from focuscrawl.store import orders
from focuscrawl.store.folder import Folder
from focuscrawl.store.judging import apply_judge
from focuscrawl.store.orders import Orders, read_orders

POLL_SECONDS = 0.5


class Obeying:
    def __init__(
        self, folder: Folder, frontier: Frontier, steering: Steering, add_seeds: Callable[[list[str]], None]
    ) -> None:
        self._folder, self._frontier, self._steering, self._add_seeds = folder, frontier, steering, add_seeds
        self.orders = Orders()
        self._polled_at = 0.0
        self._is_applying_judge = bool(steering.leaning.judge.serial)

    def poll(self, now: float) -> bool:
        """Whether there is news. If so, the crawl must commit."""
        if now - self._polled_at < POLL_SECONDS:
            return False
        self._polled_at, latest = now, read_orders(self._folder)
        is_new, self.orders = latest != self.orders, latest._replace(seeds=())
        if is_new:
            self._frontier.ban(latest.blocked)
            self._add_seeds(list(latest.seeds))
            for seed in latest.seeds:
                orders.withdraw(self._folder, orders.SEED, seed)
        return is_new or self._is_applying_judge or self._steering.leaning.has_news()

    def after_commit(self) -> None:
        """Whoever gave a mark applies it to the stored pages, but cannot see those that were not committed yet."""
        leaning = self._steering.leaning
        if leaning.has_news():
            self._steering.reconsider(leaning.refresh())
            self._is_applying_judge = True
        if self._is_applying_judge:
            self._is_applying_judge = apply_judge(self._folder, leaning.judge)
            self._folder.db.commit()
