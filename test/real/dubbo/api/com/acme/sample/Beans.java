package com.acme.sample;

import java.io.Serializable;
import java.math.BigDecimal;
import java.time.ZonedDateTime;
import java.util.*;
import lombok.*;
import lombok.experimental.Accessors;

/** Data classes as teams write them. */
public interface Beans {
  enum Size { SMALL, MEDIUM, LARGE }

  @Data
  @NoArgsConstructor
  @AllArgsConstructor
  class Item implements Serializable {
    private String sku;
    private int count;
  }

  @Data
  @Accessors(fluent = true)
  class Fluent implements Serializable {
    private String name;
    private boolean active;
    private List<Item> items;

    @Getter(AccessLevel.NONE)
    @Setter(AccessLevel.NONE)
    private String passwordHash = "private";
  }

  @Data
  class Meeting implements Serializable {
    private ZonedDateTime start;
    private Calendar reminder;

    @Getter(AccessLevel.NONE)
    private String dialInCode = "private";
  }

  class Outcome<T> implements Serializable {
    @Getter @Setter private String error;
    private T payload;

    public T getData() { return payload; }

    public void setData(T data) { payload = data; }

    public T getOrThrow() {
      if (error != null) throw new IllegalStateException(error);
      return payload;
    }
  }

  /** Its getter works something out, which only a call of that getter can show. */
  @Data
  class Coded implements Serializable {
    private int code;

    public boolean isSuccess() { return code == 0; }
  }

  @Data
  @NoArgsConstructor
  @AllArgsConstructor
  class Box<T> implements Serializable {
    private T content;
  }

  @Data
  @NoArgsConstructor
  @AllArgsConstructor
  class Pair<A, B> implements Serializable {
    private A left;
    private B right;
  }

  class Filter extends HashMap<String, Object> {}

  class Stock extends LinkedHashMap<Long, Item> {}

  class Named<V> extends HashMap<String, V> {}

  @Data
  class Search implements Serializable {
    private Filter filter;
    private List<Pair<String, Size>> sizes;
  }

  @Value
  class Money implements Serializable {
    @NonNull String currency;
    @NonNull BigDecimal amount;
  }

  @Data
  class Invoice implements Serializable {
    private Money total;
  }

  @Data
  class Payment implements Serializable {
    private long cents;
  }

  @Getter
  @Setter
  class CardPayment extends Payment {
    private String lastDigits;
  }

  /** It is on no allow list, and no method names it. */
  class VoucherPayment extends Payment {}

  @Value
  class Plain implements Serializable {
    String note;
  }

  @Value
  class Priced implements Serializable {
    @NonNull BigDecimal amount;
  }

  record Line(Item item) implements Serializable {}

  @Data
  class Condition<T> implements Serializable {
    private String operator = "equals";
    private T operand;
  }

  @Data
  class Draft<T> implements Serializable {
    private T body;
    private int copies = 1000;
    private Long limit = 5_000_000_000L;
    private boolean signed = true;
    private Size size = Size.LARGE;
    private BigDecimal fee = BigDecimal.ZERO;
    private List<String> tags = new ArrayList<>();
    private String id = UUID.randomUUID().toString();
  }

  interface Identified {
    long getId();
  }

  @Getter
  class Entity implements Serializable {
    private long id = 7;
  }

  @Getter
  class Person extends Entity {
    private String title = "Dr";
  }

  @Setter
  @Accessors(fluent = true)
  class Contact extends Person implements Identified {
    @Getter private String name;
    private String phone;

    @Override
    public String getTitle() { return super.getTitle(); }

    public String getPhone() { return phone.substring(0, 3) + "****"; }
  }

  /** Nothing but its code tells that a getter throws. */
  @Data
  class Checked implements Serializable {
    private int code;

    public void check() {
      switch (code) {
        case 0, 200: return;
        default: throw new IllegalStateException();
      }
    }

    public int getCheckedCode() {
      check();
      return code;
    }
  }

  record Spot(int x, String label) implements Serializable {}

  @Data
  class Shirt implements Serializable {
    private EnumSet<Size> sizes;
  }

  /** Its getter wraps the field. */
  class Profile implements Serializable {
    @Setter private String nickname;

    public Optional<String> getNickname() { return Optional.ofNullable(nickname); }
  }
}
