package com.acme.stock;

import java.io.Serializable;
import java.math.BigDecimal;
import java.util.Date;
import java.util.List;
import javax.validation.constraints.Min;
import javax.validation.constraints.NotNull;

public interface StockService {
  /**
   * Look up an article and its stock.
   *
   * @param sku the article's number
   */
  Result<Article> getArticle(@NotNull String sku);

  /** List the articles of a category. */
  Result<Page<Article>> queryArticles(ArticleQuery query);

  /** Hold stock for an order. */
  Result<Long> reserve(Reservation reservation);

  class Result<T> implements Serializable {
    public boolean success;
    public String errorCode;
    public String errorMsg;
    public T data;
  }

  class Page<T> implements Serializable {
    public List<T> list;
    public long total;
  }

  class Article implements Serializable {
    public String sku;
    public BigDecimal price;
    public int available;
  }

  class ArticleQuery implements Serializable {
    /** Such as tea or crockery. */
    public String category;
    public int pageNo = 1;
    public int pageSize = 20;
  }

  class Reservation implements Serializable {
    /** The article's number. */
    @NotNull public String sku;
    /** How many to hold. */
    @NotNull @Min(1) public Integer quantity;
    /** When the stock is released again. */
    public Date until;
    public String channel;
  }
}
