export interface Line {
  price: number;
  quantity: number;
}

export class Cart {
  lines: Line[] = [];

  /** The total is before tax. */
  total(): number {
    return this.lines.reduce((sum, line) => sum + line.price * line.quantity, 0);
  }
}

export class SaleCart extends Cart {
  override total(): number {
    return super.total() * 0.9;
  }
}
