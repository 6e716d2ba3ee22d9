import java.math.BigDecimal;
import java.time.ZonedDateTime;
import java.util.*;
import com.acme.sample.Beans.*;
import com.acme.sample.SampleService;

public class Samples implements SampleService {
  static Item tea() { return new Item("TEA", 2); }

  @SafeVarargs
  static <T> List<T> listOf(T... items) { return new ArrayList<>(List.of(items)); }

  public Fluent fluent() { return new Fluent().name("Ann").active(true).items(listOf(tea())); }

  public Box<List<Fluent>> fluentInBox() { return new Box<>(listOf(fluent())); }

  public Meeting meeting() {
    Meeting meeting = new Meeting();
    meeting.setStart(zoned());
    meeting.setReminder(calendar());
    return meeting;
  }

  public ZonedDateTime zoned() { return ZonedDateTime.parse("2025-01-31T09:30:05+08:00[Asia/Shanghai]"); }

  public Calendar calendar() {
    Calendar calendar = Calendar.getInstance();
    calendar.setTimeInMillis(1738287000123L);
    return calendar;
  }

  public Outcome<Item> succeeded() {
    Outcome<Item> outcome = new Outcome<>();
    outcome.setData(tea());
    return outcome;
  }

  public Outcome<Item> failed() {
    Outcome<Item> outcome = new Outcome<>();
    outcome.setError("sold out");
    return outcome;
  }

  public Coded coded() { return new Coded(); }

  public Contact contact() { return new Contact().name("Ann").phone("5550123"); }

  public Checked checked() {
    Checked checked = new Checked();
    checked.setCode(404);
    return checked;
  }

  public Spot spot() { return new Spot(3, "home"); }

  public EnumSet<Size> sizes() { return EnumSet.of(Size.LARGE); }

  public Shirt shirt() {
    Shirt shirt = new Shirt();
    shirt.setSizes(sizes());
    return shirt;
  }

  public Optional<String> optional() { return Optional.of("Ann"); }

  public Profile profile() {
    Profile profile = new Profile();
    profile.setNickname("Annie");
    return profile;
  }

  public Payment payment() {
    CardPayment payment = new CardPayment();
    payment.setCents(250);
    payment.setLastDigits("4242");
    return payment;
  }

  public Money money() { return new Money("EUR", new BigDecimal("19.90")); }

  public Object undeclaredFluent() { return fluent(); }

  public Map<String, Object> undeclaredZoned() { return new HashMap<>(Map.of("at", zoned())); }

  public String takeFluent(Fluent value) { return Views.described(value); }
  public String takeMeeting(Meeting value) { return Views.described(value); }
  public String takeBoxes(List<Box<Item>> value) { return Views.described(value); }
  public String takePairs(Set<Pair<Long, Size>> value) { return Views.described(value); }
  public String takeBoxesByName(Map<String, List<Box<Long>>> value) { return Views.described(value); }
  public String takeMaps(List<Map<String, Item>> value) { return Views.described(value); }
  public String takeFilter(Filter value) { return Views.described(value); }
  public String takeStock(Stock value) { return Views.described(value); }
  public String takeNamed(Named<Item> value) { return Views.described(value); }
  public String takeSearch(Search value) { return Views.described(value); }
  public String takeMoney(Money value) { return Views.described(value); }
  public String takeInvoice(Invoice value) { return Views.described(value); }
  public String takePayment(Payment value) { return Views.described(value); }
  public String takePayments(List<Payment> value) { return Views.described(value); }
  public String takePlain(Plain value) { return Views.described(value); }
  public String takePriced(Priced value) { return Views.described(value); }
  public String takeLine(Line value) { return Views.described(value); }
  public String takeConditions(List<Condition<Long>> value) { return Views.described(value); }
  public String takeSorted(SortedMap<String, Item> value) { return Views.described(value); }
  public String takeOrdered(LinkedHashMap<Long, Item> value) { return Views.described(value); }
  public String takeDrafts(List<Draft<String>> value) { return Views.described(value); }
  public String takeSpot(Spot value) { return Views.described(value); }
  public String takeSizes(EnumSet<Size> value) { return Views.described(value); }
  public String takeShirt(Shirt value) { return Views.described(value); }
  public String takeOptional(Optional<String> value) { return Views.described(value); }
}
