package com.acme.sample;

import java.time.ZonedDateTime;
import java.util.*;
import com.acme.sample.Beans.*;

/** A method with a parameter answers with a description of what arrived. One without gives a fixed value. */
public interface SampleService {
  Fluent fluent();
  Box<List<Fluent>> fluentInBox();
  Meeting meeting();
  ZonedDateTime zoned();
  Calendar calendar();
  Outcome<Item> succeeded();
  Outcome<Item> failed();
  Coded coded();
  Contact contact();
  Checked checked();
  Spot spot();
  EnumSet<Size> sizes();
  Shirt shirt();
  Optional<String> optional();
  Profile profile();
  Payment payment();
  Money money();
  Object undeclaredFluent();
  Map<String, Object> undeclaredZoned();

  String takeFluent(Fluent value);
  String takeMeeting(Meeting value);
  String takeBoxes(List<Box<Item>> value);
  String takePairs(Set<Pair<Long, Size>> value);
  String takeBoxesByName(Map<String, List<Box<Long>>> value);
  String takeMaps(List<Map<String, Item>> value);
  String takeFilter(Filter value);
  String takeStock(Stock value);
  String takeNamed(Named<Item> value);
  String takeSearch(Search value);
  String takeMoney(Money value);
  String takeInvoice(Invoice value);
  String takePayment(Payment value);
  String takePayments(List<Payment> value);
  String takePlain(Plain value);
  String takePriced(Priced value);
  String takeLine(Line value);
  String takeConditions(List<Condition<Long>> value);
  String takeSorted(SortedMap<String, Item> value);
  String takeOrdered(LinkedHashMap<Long, Item> value);
  String takeDrafts(List<Draft<String>> value);
  String takeSpot(Spot value);
  String takeSizes(EnumSet<Size> value);
  String takeShirt(Shirt value);
  String takeOptional(Optional<String> value);
}
