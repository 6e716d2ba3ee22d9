import com.acme.*;
import com.acme.billing.Billing;
import com.acme.model.*;
import java.math.BigDecimal;
import java.util.*;
import java.util.concurrent.CompletableFuture;

/** The services of test/adapters/dubbo/fixtures/orders. Most give back what they were sent. */
public class Services {
  public static class Orders implements OrderService {
    public Result<Order> create(Order order) {
      order.setId(9007199254740993L);
      order.customer.setOrders(new ArrayList<>(List.of(order)));
      return Result.of(order);
    }

    public Order find(long id) {
      if (id == 404) return null;
      Order order = new Order();
      order.setId(id);
      order.status = Status.PAID;
      order.total = new BigDecimal("19.90");
      order.placedAt = new Date(1735689600123L);
      order.cache = "for this process only";
      return order;
    }

    public Result<List<Order>> find(String customer, Status status) {
      return Result.of(new ArrayList<>(List.of(find(status.ordinal()))));
    }

    public Result<Page<Order>> listOrders(PageQuery query) {
      Page<Order> page = new Page<>();
      page.total = 5;
      page.records = new ArrayList<>();
      for (int id = query.pageNo * 2 - 1; id <= Math.min(5, query.pageNo * 2); id++) page.records.add(find(id));
      return Result.of(page);
    }

    public CompletableFuture<Result<Long>> countAsync(Map<String, List<Status>> filter) {
      return CompletableFuture.supplyAsync(() -> Result.of((long) filter.get("any").get(0).code()));
    }

    public void delete(long... ids) {}

    public boolean cancel(Order.Line line, int[][] grid) {
      return line.quantity == grid[0][0];
    }

    public Result<String> pay(long id, Payment payment) {
      return Result.of(payment instanceof Payment.Card card ? "card " + card.number : "transfer");
    }
  }

  public static class Customers implements CustomerService {
    public Customer get(Long key) {
      Customer customer = new Customer();
      customer.setId(key);
      return customer;
    }

    public int saveAll(Collection<? extends Customer> items) {
      return items.stream().mapToInt(item -> item.getName().length()).sum();
    }

    public Customer save(Customer customer) {
      return customer;
    }
  }

  public static class Kitchen implements KitchenService {
    public Scalars scalars(Scalars value) { return value; }

    public Times times(Times value) { return value; }

    public String describe(Times t) {
      return List.of(t.day, t.time, t.local, t.instant, t.offset, t.offsetTime, t.zoned, t.duration, t.period, t.year,
          t.month, t.birthday, t.zone, t.weekday, t.timestamp.getTime()).toString();
    }

    /** Reading each value as its declared type fails if it arrived as another. */
    public Containers containers(Containers value) {
      for (Status status : value.statuses) status.code();
      for (Set<Long> group : value.groups) for (Long id : group) id.longValue();
      for (Short number : value.shorts) number.shortValue();
      value.byId.forEach((Long id, Order.Line line) -> {});
      value.prices.forEach((Status status, List<BigDecimal> prices) -> prices.get(0).signum());
      value.bounded.get(0).sku.length();
      value.status.data.code();
      value.amount.data.signum();
      if (value.days != null) value.days.data.get(0).getYear();
      value.subclass.get(0).sku.length();
      return value;
    }

    public Point move(Point point) { return point; }

    public Point origin() { return new Point(3, 4, "home"); }

    public Node<String> tree(Node<String> root) { return root; }

    public Object anything(Object value, Map<String, Object> extras) { return new Object[] {value, extras}; }

    public com.other.Coupon redeem(com.other.Coupon coupon) { return coupon; }

    public <N extends Customer> String bounded(N customer, Class<?> view) { return customer.getName(); }

    public String check(Rules rules) { return rules.channel; }

    public String fail(String message) { throw new IllegalStateException(message); }

    public String sleep(int millis) {
      try {
        Thread.sleep(millis);
      } catch (InterruptedException error) {
        throw new IllegalStateException(error);
      }
      return "awake";
    }

    public String text(int length) { return "x".repeat(length); }

    public String attachment(String name) { return null; }
  }

  public static class Bills implements Billing {
    public String charge(long account, BigDecimal amount) { return "account " + account + " pays " + amount; }

    public String charge(String email, BigDecimal amount) { return email + " pays " + amount; }

    public String charge(Order.Line line, Date due, int[] parts) {
      return line.sku + " by " + due.getTime() + " in " + Arrays.toString(parts);
    }

    public Order invoice(Order order) { return order; }
  }
}
